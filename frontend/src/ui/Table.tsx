import type { ReactNode } from "react";

interface Props {
  label: string;
  look?: "listing" | "paper";
  tall?: boolean;
  caption?: ReactNode;
  /** The headers of the columns of text, and of the columns of numbers that follow them. */
  texts?: string[];
  numbers?: string[];
  children: ReactNode;
}

/** It may be wider than a phone, and lets the keyboard scroll it. */
export function Table({ label, look, tall, caption, texts, numbers = [], children }: Props) {
  return (
    <div className={`scroller plate${tall ? " tall" : ""}`} role="group" aria-label={label} tabIndex={0}>
      <table className={look ? `table ${look}` : "table"}>
        {caption && <caption>{caption}</caption>}
        {texts && (
          <thead>
            <tr>
              {[...texts, ...numbers].map((header, index) => (
                <th key={index} scope="col" className={index < texts.length ? undefined : "number"}>
                  {header}
                </th>
              ))}
            </tr>
          </thead>
        )}
        {children}
      </table>
    </div>
  );
}
