import { useQuery } from "@tanstack/react-query";
import { API, body, client } from "../api/client";
import { byId } from "../api/queries";
import type { Run } from "../api/types";
import { DownloadLink } from "../ui/buttons";
import { CodeBlock, Section } from "../ui/layout";
import { Loaded } from "../ui/states";

export function Reproduce({ run: { id, state, spec } }: { run: Run }) {
  const query = useQuery({
    queryKey: ["reproduction", id, state],
    queryFn: () => body(client.GET("/api/v1/runs/{id}/reproduction", byId(id))),
  });
  const hasInputs = Boolean(query.data?.inputs.length);
  const archive = <DownloadLink href={`${API}/runs/${id}/reproduction/archive`}>run-{id}.zip</DownloadLink>;
  return (
    <Section title="Reproduce" aside={hasInputs && archive}>
      <Loaded query={query}>
        {({ command, files }) => (
          <>
            <CodeBlock label="Command that reproduces this run" text={command} />
            {Object.entries(files).map(([name, text]) => (
              <CodeBlock key={name} label={name} text={`# ${name}\n${text}`} />
            ))}
          </>
        )}
      </Loaded>
      {spec.build ? (
        <p className="hint">
          Put the config{hasInputs && ` and the other files of run-${id}.zip`} beside the one that this job
          came from, with your checkout as it was, and run the command there.
        </p>
      ) : (
        hasInputs && (
          <p className="hint">
            Unpack run-{id}.zip and run the command in its folder. It has your files as they were measured,
            under the names that the command needs.
          </p>
        )
      )}
    </Section>
  );
}
