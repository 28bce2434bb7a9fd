// Writes queries.

export const phrase = (text) => `"${text.replace(/["“”]/g, " ")}"`;
export const byAuthor = (name) => `author:${phrase(name)}`;

export function both(...queries) {
  const parts = queries.map((query) => query?.trim()).filter(Boolean);
  return parts.map((query) => (parts.length > 1 && /\bOR\b/.test(query) ? `(${query})` : query)).join(" ");
}

export const either = (queries) => (queries.every(Boolean) ? queries.join(" OR ") : "");
