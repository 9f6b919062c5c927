import { onlineManager } from "@tanstack/react-query";
import createClient from "openapi-fetch";
import type { paths } from "./schema";
import type { Problem } from "./types";

export const API = "/api/v1";
const UNREACHABLE = 0;

export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number,
    /** The config key or query parameter at fault. */
    readonly field: string | null = null,
  ) {
    super(message);
  }

  get isTemporary(): boolean {
    return [UNREACHABLE, 502, 503, 504].includes(this.status);
  }
}

export const client = createClient<paths>();

/** The body of a reply, or an ApiError. A request that gets no reply pauses all queries. */
export async function body<Body>(
  request: Promise<{ data?: Body; error?: unknown; response: Response }>,
): Promise<Body> {
  const { data, error, response } = await request.catch((cause: unknown) => {
    if (cause instanceof DOMException && cause.name === "AbortError") throw cause;
    onlineManager.setOnline(false);
    throw new ApiError("the server cannot be reached", UNREACHABLE);
  });
  if (response.ok) return data as Body;
  const problem = (error ?? {}) as Partial<Problem>;
  const refusal = new ApiError(problem.message ?? `HTTP ${response.status}`, response.status, problem.field);
  if (refusal.isTemporary) onlineManager.setOnline(false);
  throw refusal;
}

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof ApiError && statuses.includes(error.status);
}

/** The error as a sentence fragment, with the field that it names. */
export function explain(error: Error): string {
  const field = error instanceof ApiError && error.field;
  return field && !["body", "Authorization"].includes(field) ? `${field}: ${error.message}` : error.message;
}
