import { onlineManager } from "@tanstack/react-query";
import { useEffect, useSyncExternalStore } from "react";
import { isHealthy } from "../api/client";

const PROBE_MILLISECONDS = 1500;

/** While the server is away this says so, and resumes the paused queries once it answers. */
export function ConnectionBanner() {
  const online = useSyncExternalStore(onlineManager.subscribe, () => onlineManager.isOnline());
  useEffect(() => {
    if (online) return;
    const timer = setInterval(async () => {
      if (await isHealthy()) onlineManager.setOnline(true);
    }, PROBE_MILLISECONDS);
    return () => clearInterval(timer);
  }, [online]);
  return (
    !online && (
      <div className="banner" role="alert">
        <strong>The connection to the server is lost.</strong> This page catches up when it is back.
      </div>
    )
  );
}
