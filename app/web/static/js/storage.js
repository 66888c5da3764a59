// What the browser remembers. Its storage can be full or turned off, and the pages must work all the same.

const PREFIX = "kernelgrade:";

export function recall(key) {
  try {
    return JSON.parse(localStorage.getItem(PREFIX + key));
  } catch {
    return null;
  }
}

/** A value of null forgets the key. Returns whether it worked. */
export function remember(key, value) {
  try {
    if (value === null) {
      localStorage.removeItem(PREFIX + key);
    } else {
      localStorage.setItem(PREFIX + key, JSON.stringify(value));
    }
    return true;
  } catch {
    return false;
  }
}

/** One user's unsent work on one problem. What they wrote before signing in follows them. */
export function draftOf(kind, problem, user) {
  const guestKey = `${kind}:${problem}:`;
  const key = guestKey + user;

  if (user && recall(key) === null && remember(key, recall(guestKey))) {
    remember(guestKey, null);
  }
  return { load: () => recall(key), save: (value) => remember(key, value) };
}
