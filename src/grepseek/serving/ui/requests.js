// Requests to the server, each with this launch's secret.

let secret = localStorage.getItem("secret") ?? "";

async function request(path, fields = {}, signal = null) {
  // Half of a surrogate pair is not JSON that the server takes.
  const body = JSON.stringify(fields, (_, value) => (typeof value === "string" ? value.toWellFormed() : value));
  let response;
  try {
    response = await fetch(path, { method: "POST", headers: { Authorization: `Bearer ${secret}` }, body, signal });
  } catch (error) {
    throw signal?.aborted ? error : new Error("GrepSeek has stopped. Start grepseek ui again.");
  }
  if (response.ok) return response;
  throw new Error((await response.json().catch(() => ({}))).error ?? response.statusText);
}

const fetchJson = async (path, fields, signal) => (await request(path, fields, signal)).json();

async function* fetchEvents(path, fields, signal) {
  const reader = (await request(path, fields, signal)).body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let piece; !(piece = await reader.read()).done;) {
    const lines = (rest + piece.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

// The address holds what lets the page in. It is taken out, so that no screenshot or copied link has it.
async function enter() {
  if (!location.hash) return;
  // A browser escapes only these four of the characters that a token may have.
  secret = location.hash.slice(1).replace(/%(?:22|3C|3E|60)/g, decodeURIComponent);
  history.replaceState(null, "", location.pathname);
  ({ secret } = await fetchJson("enter"));
  localStorage.setItem("secret", secret);
}

// Gives a function that abandons whatever it last began, and gives the signal for the next.
function oneAtATime() {
  let controller = null;
  return () => {
    controller?.abort();
    return (controller = new AbortController()).signal;
  };
}

function button(className, onClick, ...children) {
  const node = element("button", className, ...children);
  node.type = "button";
  node.addEventListener("click", () => onClick(node));
  return node;
}

const sentence = (text) => text.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase()).replace(/[^.?!]$/, "$&.");
const note = (tone, heading, ...lines) =>
  element("div", `note ${tone}`, heading && element("b", "", heading), lines.map((line) => element("p", "", line)));
const counted = (count, one, many = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
