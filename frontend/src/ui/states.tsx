import type { ReactNode } from "react";
import { Link } from "react-router";
import { explain, hasStatus } from "../api/client";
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

export function ButtonLink({
  to,
  primary,
  children,
}: {
  to: string;
  primary?: boolean;
  children: ReactNode;
}) {
  return (
    <Link className={primary ? "button primary" : "button"} to={to}>
      {children}
    </Link>
  );
}

/** What a stale or mistyped link leads to. */
export function Missing({ what, back }: { what: string; back: { label: string; to: string } }) {
  return (
    <Page title="Not found">
      <Empty title={`This server has no ${what}`} action={<ButtonLink to={back.to}>{back.label}</ButtonLink>}>
        The link may be mistyped, or come from another server, database or version of maskbench.
      </Empty>
    </Page>
  );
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
      action={
        <button type="button" className="button" onClick={() => query.refetch()}>
          Try again
        </button>
      }
    >
      {explain(query.error)}
    </Empty>
  );
}
