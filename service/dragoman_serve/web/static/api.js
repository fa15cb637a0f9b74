// Talks to the service, and puts its errors into words.

import { $, fill } from "./dom.js";

const KEY = "dragoman-key"; // kept for this tab only

export const setKey = (key) => sessionStorage.setItem(KEY, key);

async function send(route, body, signal) {
  const key = sessionStorage.getItem(KEY);
  // A header holds bytes, and the service compares keys in UTF-8.
  const headers = key ? { Authorization: `Bearer ${String.fromCharCode(...new TextEncoder().encode(key))}` } : {};
  const request = body ? { method: "POST", body: JSON.stringify(body) } : {};
  const reply = await fetch(route, { ...request, headers, signal }).catch((error) => {
    throw signal?.aborted ? error : new Error("The service does not answer. Check that it is running.");
  });
  if (reply.ok) return reply;
  if (reply.status === 401) {
    $("key-form").hidden = false;
    $("key").focus();
    throw new Error(key ? "That key was not accepted." : "");
  }
  const content = await reply.json().catch(() => null);
  throw new Error(content?.error?.message ?? `The service answered with status ${reply.status}.`);
}

export const call = async (route, body, signal) => (await send(route, body, signal)).json();
export const translateOne = async (body, signal) => (await call("translate", body, signal)).translations[0];

export async function stream(body, signal, onText) {
  const reply = await send("translate/stream", body, signal);
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", chunk; !(chunk = await reader.read()).done; ) {
    const events = (rest + chunk.value).split("\n\n");
    rest = events.pop();
    for (const event of events) {
      const [, name, json] = event.match(/^event: (\w+)\ndata: (.*)$/);
      const data = JSON.parse(json);
      if (name === "error") throw new Error(data.error.message);
      if (name === "done") return data.translations[0];
      onText(data.text);
    }
  }
  throw new Error("The connection closed before the translation was whole.");
}

// Returns a function that runs `work(signal)`, and cancels the work that it was given before.
export function latestOnly(element) {
  let controller;
  return async (work) => {
    controller?.abort();
    const { signal } = (controller = new AbortController());
    element.ariaBusy = "true";
    fill($("error"));
    try {
      await work(signal);
    } catch (error) {
      if (!signal.aborted) fill($("error"), error.message);
    }
    if (!signal.aborted) element.ariaBusy = "false";
  };
}

export function curlLine(body) {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const headers = ["Content-Type: application/json"];
  if (sessionStorage.getItem(KEY)) headers.push("Authorization: Bearer YOUR_KEY");
  const flags = headers.map((header) => `-H ${quoted(header)}`).join(" ");
  return `curl ${quoted(new URL("translate", location).href)} ${flags} -d ${quoted(JSON.stringify(body))}`;
}
