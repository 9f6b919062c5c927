import { Lock } from "lucide-react";
import { type ReactNode, useId } from "react";
import { useSession } from "../api/queries";
import type { Schemas } from "../api/types";
import "./permitted.css";

type Scope = Schemas["Session"]["scopes"][number];

/** Without the scope, the buttons and fields inside are disabled, and the reason stands beside them. */
export function Permitted({ scope, children }: { scope: Scope; children: ReactNode }) {
  const reason = useId();
  if (useSession().data?.scopes.includes(scope)) return children;
  return (
    <fieldset className="unpermitted" disabled aria-labelledby={reason}>
      {children}
      <span id={reason} className="hint">
        <Lock aria-hidden /> Your token lacks the scope “{scope}”.
      </span>
    </fieldset>
  );
}
