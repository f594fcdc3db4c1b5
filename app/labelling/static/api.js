const TIMEOUT_MS = 10_000;

export class StaleViewError extends Error {}

export async function post(action, body) {
  let response, reply;
  try {
    response = await fetch(`/api/${action}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
      keepalive: true,
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    reply = response.ok ? await response.json() : await response.json().catch(() => ({}));
  } catch (error) {
    throw new Error(
      error.name === "TimeoutError"
        ? `the server did not respond within ${TIMEOUT_MS / 1000} s`
        : "the server is unreachable; is `mediastance label` still running?",
    );
  }
  if (response.status === 409) throw new StaleViewError(reply.problem);
  if (!response.ok) throw new Error(reply.problem ?? `HTTP error ${response.status}`);
  return reply;
}
