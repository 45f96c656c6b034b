// Talking to the server. Every failure becomes an Error whose message can be shown as it is.

export async function post(path, parameters = {}, body = undefined) {
  let response, reply;
  try {
    response = await fetch(`${path}?${new URLSearchParams(parameters)}`, { method: "POST", body });
    const isJson = response.headers.get("Content-Type") === "application/json";
    reply = isJson ? await response.json() : { error: await response.text() };
  } catch {
    throw new Error(document.body.dataset.offline);
  }
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

// Shows a sentence in an element, or hides the element when there is none.
export function tell(element, sentence = "") {
  element.textContent = sentence;
  element.hidden = !sentence;
}
