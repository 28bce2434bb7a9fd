// The HTTP API, and moving between pages.

export function url(path, parameters = {}) {
  const pairs = Object.entries(parameters).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  const query = new URLSearchParams(pairs.filter(([, value]) => value != null && value !== "")).toString();
  return query ? `${path}?${query.replaceAll("%3A", ":").replaceAll("%2F", "/")}` : path;
}

async function request(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error("The dashboard's server is not answering. What you see may be out of date.");
  });
  const answer = await response.json().catch(() => ({ error: `The server failed with status ${response.status}. Its log has the cause.` }));
  if (!response.ok) throw new Error(answer.error);
  // Rows that count posts carry the moment of counting, so that a link from them gives those very posts.
  const asOf = response.headers.get("As-Of");
  return asOf ? answer.map((row) => ({ ...row, as_of: asOf })) : answer;
}

export const get = (name, parameters) => request(url(`/api/${name}`, parameters));
export const send = (name, body, method = "POST") => request(`/api/${name}`, { method, body: JSON.stringify(body) });

export function go(address) {
  history.replaceState({ scrollY }, "");
  history.pushState(null, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
}

// Asks the page to bring itself up to date now.
export const refresh = () => dispatchEvent(new Event("refresh"));
