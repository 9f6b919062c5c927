import { useMutation, useQueryClient } from "@tanstack/react-query";
import { body, client } from "../api/client";
import { byId } from "../api/queries";
import { ignoreRepeatedClicks } from "../lib/once";

export function useJobAction(id: number) {
  const queries = useQueryClient();
  return useMutation({
    mutationFn: (action: "cancel" | "retry") => body(client.POST(`/api/v1/jobs/{id}/${action}`, byId(id))),
    onMutate: ignoreRepeatedClicks,
    onSuccess: (changed) => {
      queries.setQueryData(["job", id], changed);
      void queries.invalidateQueries({ queryKey: ["runs", id] });
    },
  });
}
