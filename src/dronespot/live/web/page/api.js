// Requests to dronespot. Each either succeeds or throws an error that a person can read.

// Built from the origin, since fetch refuses a base address that holds a login.
export const address = (path) => new URL(`api/${path}`, location.origin + location.pathname);

/** Gives the body as `read` says, and the response's headers. */
export async function request(path, { read = "text", seconds = 5, json, ...options } = {}) {
  const headers = { "X-Dronespot": "page", ...(json && { "Content-Type": "application/json" }) };
  let response, body;
  try {
    const signal = AbortSignal.timeout(1000 * seconds);
    response = await fetch(address(path), { body: json && JSON.stringify(json), headers, signal, ...options });
    body = await response[response.ok ? read : "text"]();
  } catch (error) {
    throw new Error(error.name === "TypeError" ? "dronespot cannot be reached." : "dronespot does not answer.");
  }
  if (!response.ok) throw Object.assign(new Error(refusal(response, body)), { status: response.status });
  return { body, headers: response.headers };
}

export const get = async (path) => (await request(path, { read: "json" })).body;

export function query(values) {
  return new URLSearchParams(Object.entries(values).filter(([, value]) => value !== "" && value != null));
}

function refusal(response, body) {
  if (response.status === 401) return "The password is not accepted. Reload the page to log in.";
  const detail = response.headers.get("Content-Type") === "application/json" && JSON.parse(body).detail;
  return typeof detail === "string" ? detail : `dronespot answers with status ${response.status}.`;
}
