import { useMutation, useQueryClient } from "@tanstack/react-query";
import { LogOut } from "lucide-react";
import { body, client } from "../api/client";
import { IconButton } from "../ui/buttons";
import "./account.css";

/** Who is signed in, with which scopes, and the way out. */
export function Account({ name, scopes }: { name: string; scopes: string[] }) {
  const queries = useQueryClient();
  const leave = useMutation({
    mutationFn: () => body(client.DELETE("/api/v1/session")),
    onSuccess: () => {
      queries.setQueryData(["session"], null);
      queries.removeQueries({ predicate: ({ queryKey }) => queryKey[0] !== "session" });
    },
  });
  const label = `Sign out ${name}`;
  return (
    <div className="account" role="group" aria-label="Signed in as">
      <span>
        <strong title={name}>{name}</strong>
        <span className="muted">{scopes.includes("admin") ? "admin (all scopes)" : scopes.join(", ")}</span>
      </span>
      <IconButton look="icon bare" icon={LogOut} label={label} title={label} onClick={() => leave.mutate()} />
    </div>
  );
}
