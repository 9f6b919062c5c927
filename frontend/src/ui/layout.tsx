import { Check, Copy } from "lucide-react";
import { type ReactNode, useEffect, useId, useState } from "react";
import { Link } from "react-router";
import { IconButton } from "./buttons";

interface PageProps {
  title: string;
  trail?: { label: string; to: string }[];
  lead?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · maskbench`;
  }, [title]);
}

export function Page({ title, trail, lead, actions, children }: PageProps) {
  useTitle(title);
  return (
    <div className="page">
      <div className="page-head">
        <div>
          {trail && (
            <nav className="trail" aria-label="Breadcrumb">
              {trail.map(({ label, to }) => (
                <Link key={to} to={to}>
                  {label}
                </Link>
              ))}
            </nav>
          )}
          <h1>{title}</h1>
          {lead && <div className="lead">{lead}</div>}
        </div>
        {actions && <div className="actions">{actions}</div>}
      </div>
      {children}
    </div>
  );
}

export function Section({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ReactNode;
  children: ReactNode;
}) {
  const id = useId();
  return (
    <section className="section" aria-labelledby={id}>
      <div className="section-head">
        <h2 id={id}>{title}</h2>
        {aside && <div className="actions">{aside}</div>}
      </div>
      {children}
    </section>
  );
}

/** Pairs of a name and a value. Those without a value are left out. */
export function Facts({ facts }: { facts: [string, ReactNode][] }) {
  return (
    <dl className="facts">
      {facts
        .filter(([, value]) => value != null && value !== "" && value !== false)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function CodeBlock({ label, text, short }: { label: string; text: string; short?: boolean }) {
  const [copied, setCopied] = useState<string>();
  return (
    <div className={short ? "code short" : "code"}>
      <pre role="group" aria-label={label} tabIndex={0}>
        {text}
      </pre>
      {/* Browsers offer the clipboard only on HTTPS and on this machine. */}
      {"clipboard" in navigator && (
        <IconButton
          icon={copied === text ? Check : Copy}
          label={`Copy: ${label}`}
          onClick={() => void navigator.clipboard.writeText(text).then(() => setCopied(text))}
        />
      )}
    </div>
  );
}
