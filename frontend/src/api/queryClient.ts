import { MutationCache, onlineManager, QueryCache, QueryClient } from "@tanstack/react-query";
import { ApiError, hasStatus } from "./client";

// The browser's idea of being online says nothing about a server on this machine.
onlineManager.setEventListener(() => undefined);

function recheckSession(error: Error): void {
  if (hasStatus(error, 401)) void queryClient.invalidateQueries({ queryKey: ["session"] });
}

export const queryClient = new QueryClient({
  queryCache: new QueryCache({ onError: recheckSession }),
  mutationCache: new MutationCache({ onError: recheckSession }),
  defaultOptions: {
    queries: {
      retry: (_, error) => error instanceof ApiError && error.isTemporary,
      retryDelay: 500,
      refetchOnWindowFocus: false,
    },
    // A submission that waited silently for the server could surprise its author much later.
    mutations: { networkMode: "always" },
  },
});
