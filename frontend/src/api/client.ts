import { onlineManager } from "@tanstack/react-query";
import createClient from "openapi-fetch";
import type { paths } from "./schema";
import type { Problem } from "./types";

export const API = "/api/v1";
const MAY_BE_AWAY = [502, 503, 504];

export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number,
    /** The config key or query parameter at fault. */
    readonly field: string | null = null,
    /** The server or its database is away, and the request may succeed later. */
    readonly isTemporary = false,
  ) {
    super(message);
  }
}

export async function isHealthy(): Promise<boolean> {
  return (await fetch(`${API}/health`).catch(() => null))?.ok ?? false;
}

export const client = createClient<paths>();

/** The body of a reply, or an ApiError. A request that gets no reply pauses all queries. */
export async function body<Body>(
  request: Promise<{ data?: Body; error?: unknown; response: Response }>,
): Promise<Body> {
  const { data, error, response } = await request.catch((cause: unknown) => {
    if (cause instanceof DOMException && cause.name === "AbortError") throw cause;
    onlineManager.setOnline(false);
    throw new ApiError("the server cannot be reached", 0, null, true);
  });
  if (response.ok) return data as Body;
  const problem = (error ?? {}) as Partial<Problem>;
  const isAway = MAY_BE_AWAY.includes(response.status) && !(await isHealthy());
  if (isAway) onlineManager.setOnline(false);
  throw new ApiError(problem.message ?? `HTTP ${response.status}`, response.status, problem.field, isAway);
}

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof ApiError && statuses.includes(error.status);
}

/** The error as a sentence fragment, with the field that it names. */
export function explain(error: Error): string {
  const field = error instanceof ApiError && error.field;
  return field && !["body", "Authorization", "Cookie"].includes(field)
    ? `${field}: ${error.message}`
    : error.message;
}
