import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { useLocation, useNavigate } from "react-router";
import { body, client } from "../api/client";
import { sentence } from "../lib/format";
import { Button } from "../ui/buttons";
import { Form } from "../ui/controls";
import { useTitle } from "../ui/layout";
import { Notice, Refusal } from "../ui/states";

async function signIn(typed: string) {
  const token = typed.trim();
  if (!/^[!-~]+$/.test(token)) throw new Error("a token has only plain letters, digits and punctuation");
  return body(client.POST("/api/v1/session", { headers: { Authorization: `Bearer ${token}` } }));
}

/** Why the server no longer takes the token that this browser signed in with. */
function EndedSession() {
  const { data: reason } = useQuery({
    queryKey: ["ended session"],
    queryFn: async () => {
      const { error } = await client.GET("/api/v1/session");
      return error?.field === "Cookie" ? error.message : null;
    },
    gcTime: 0,
  });
  return (
    reason && (
      <Notice tone="warn" title="You were signed out">
        {sentence(reason)}.
      </Notice>
    )
  );
}

export function SignIn() {
  useTitle("Sign in");
  const queries = useQueryClient();
  const [token, setToken] = useState("");
  const attempt = useMutation({
    mutationFn: signIn,
    onSuccess: (session) => queries.setQueryData(["session"], session),
  });
  // `maskbench serve` prints a link with a token where it cannot recognise its own account.
  const { pathname, search, hash } = useLocation();
  const navigate = useNavigate();
  const { mutate } = attempt;
  useEffect(() => {
    const linked = new URLSearchParams(hash.slice(1)).get("token");
    if (!linked) return;
    void navigate({ pathname, search }, { replace: true });
    mutate(linked);
  }, [pathname, search, hash, navigate, mutate]);
  return (
    <Form className="sign-in plate" onSend={() => attempt.mutate(token)}>
      <h1>Sign in</h1>
      <EndedSession />
      <div className="field">
        <label htmlFor="token">Token</label>
        <input
          id="token"
          type="password"
          autoComplete="current-password"
          required
          autoFocus
          aria-invalid={attempt.isError}
          aria-describedby="token-remarks"
          value={token}
          onChange={(event) => setToken(event.target.value)}
        />
        <div id="token-remarks" className="remarks">
          <Refusal text={attempt.error && sentence(attempt.error.message)} />
          <p className="hint">
            Whoever runs this server makes you a token with <code>maskbench token create NAME</code>.
          </p>
        </div>
      </div>
      <Button type="submit" look="primary" disabled={attempt.isPending}>
        Sign in
      </Button>
    </Form>
  );
}
