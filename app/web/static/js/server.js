// Requests to our own server. A failure throws a Refusal, whose message is meant for the learner.

export class Refusal extends Error {
  /** `status` is 0 if no answer came. `argument` names the custom input at fault, if one is. */
  constructor(message, status, argument) {
    super(message);
    this.status = status;
    this.argument = argument;
  }

  get mayPass() {
    return this.status === 0 || this.status >= 500;
  }
}

async function request(address, options = {}) {
  let response;
  try {
    response = await fetch(address, { redirect: "manual", ...options });
  } catch {
    throw new Refusal("The server cannot be reached. Try again in a moment.", 0);
  }

  if (response.type === "opaqueredirect" || response.status === 401) {
    throw new Refusal("You have been signed out. Reload the page and sign in; your draft is kept.", 401);
  }
  if (!response.ok) {
    const { detail, argument } = await response.json().catch(() => ({}));
    throw new Refusal(detail ?? `The server answered with status ${response.status}.`, response.status, argument);
  }
  return response;
}

export async function getText(address) {
  return (await request(address)).text();
}

export async function post(address, body) {
  const csrfToken = document.querySelector("meta[name=csrf-token]").content;
  const headers = { "Content-Type": "application/json", "X-CSRF-Token": csrfToken };
  return (await request(address, { method: "POST", headers, body: JSON.stringify(body) })).json();
}
