import type { FunctionComponent, ReactNode } from "react";
import { useParams } from "react-router";
import { explain, hasStatus } from "../api/client";
import { isId } from "../lib/hooks";
import { Button, ButtonLink } from "./buttons";
import { Page } from "./layout";

interface NoticeProps {
  tone: "info" | "warn" | "bad";
  title?: string;
  children?: ReactNode;
}

export function Notice({ tone, title, children }: NoticeProps) {
  return (
    <div className={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      {title && <strong>{title}</strong>}
      <div>{children}</div>
    </div>
  );
}

export function Notices({ texts, ...notice }: NoticeProps & { texts: string[] }) {
  return texts.map((text) => (
    <Notice key={text} {...notice}>
      {text}
    </Notice>
  ));
}

/** Why something was refused, beside the control that asked for it. */
export function Refusal({ text }: { text?: string | null }) {
  return (
    text && (
      <p className="complaint" role="alert">
        {text}
      </p>
    )
  );
}

export function Failure({ error, title }: { error: Error | null; title: string }) {
  return (
    error && (
      <Notice tone="bad" title={title}>
        {explain(error)}
      </Notice>
    )
  );
}

export function Loading() {
  return (
    <div className="loading" role="status">
      <span className="sweep" aria-hidden />
      Loading
    </div>
  );
}

export function Empty({
  title,
  action,
  children,
}: {
  title: string;
  action?: ReactNode;
  children?: ReactNode;
}) {
  return (
    <div className="empty">
      <strong>{title}</strong>
      {children && <p>{children}</p>}
      {action && <div className="actions">{action}</div>}
    </div>
  );
}

type MissingProps = { what: string; back: { label: string; to: string } };

/** What a stale or mistyped link leads to. */
export function Missing({ what, back }: MissingProps) {
  return (
    <Page title="Not found">
      <Empty title={`This server has no ${what}`} action={<ButtonLink to={back.to}>{back.label}</ButtonLink>}>
        The link may be mistyped, or come from another server, database or version of maskbench.
      </Empty>
    </Page>
  );
}

export type IdProps = { id: number; missing: ReactNode };

/** The page for the `:id` of the route, which starts afresh for each id. */
export function ById({ what, back, page: Found }: MissingProps & { page: FunctionComponent<IdProps> }) {
  const { id = "" } = useParams();
  const missing = <Missing what={isId(id) ? `${what} ${Number(id)}` : `such ${what}`} back={back} />;
  return isId(id) ? <Found key={Number(id)} id={Number(id)} missing={missing} /> : missing;
}

interface LoadedProps<Data> {
  query: { data: Data | undefined; error: Error | null; refetch: () => unknown };
  /** Shown if the server has no such thing. */
  missing?: ReactNode;
  children: (data: Data) => ReactNode;
}

export function Loaded<Data>({ query, missing, children }: LoadedProps<Data>) {
  if (query.data !== undefined) return children(query.data);
  if (!query.error) return <Loading />;
  if (missing && hasStatus(query.error, 404)) return missing;
  return (
    <Empty
      title="This could not be loaded"
      action={<Button onClick={() => query.refetch()}>Try again</Button>}
    >
      {explain(query.error)}
    </Empty>
  );
}
