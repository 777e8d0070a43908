// What real gateways, clouds and local servers send, each from a server on loopback.
import assert from "node:assert/strict";
import { createServer } from "node:http";
import { once } from "node:events";
import { connect as connectSocket } from "node:net";
import { text as readText } from "node:stream/consumers";
import { png, prose } from "../../simulator/samples.ts";
import { describeWait, noticeOf } from "../../src/presenter/notices.ts";
import { describeModel } from "../../src/providers/catalogue.ts";
import { connect, flawInAddress } from "../../src/providers/transports/connection.ts";
import { checkCache, checkPriceUsd } from "../../src/session/check-cache.ts";
import { afterTest } from "../support/hooks.ts";
import { held, MINUTE, reading, scene, sceneWith } from "../support/scene.ts";
import { freePort, serve } from "../support/serve.ts";
import { until } from "../support/until.ts";

const bodyOf = ({ raw }) => JSON.parse(raw);
const sse = (...events) =>
  events.map((event) => `data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`).join("");
const saying = (content) => ({ choices: [{ delta: { content } }] });
const STREAM = { "content-type": "text/event-stream" };

/** A scene whose provider is reached through `handle`. Given true, that passes the request on to the simulator. */
async function behind(provider, handle, settings = {}, options = {}) {
  const s = await scene({ ...options, settings: { provider, model: "mystery", ...settings } });
  s.posts = 0;
  s.settings.baseUrls[provider] = await serve(async (request, response) => {
    const raw = await readText(request);
    const sent = { path: request.url, body: raw && JSON.parse(raw), number: raw ? ++s.posts : 0 };
    if ((await handle(sent, response)) !== true) return;
    const answer = await fetch(s.simulator.url + request.url, {
      method: request.method,
      body: raw ? JSON.stringify(sent.body) : undefined,
    });
    response.writeHead(answer.status, { "content-type": answer.headers.get("content-type") }).end(await answer.text());
  });
  afterTest(s.clock.fireShorterThan(19_000).stop);
  return s;
}

const failing =
  (status, body, headers = {}) =>
  (sent, response) =>
    sent.number === 0 ||
    void response
      .writeHead(status, { "content-type": "application/json", ...headers })
      .end(typeof body === "string" ? body : JSON.stringify(body));

describe("a provider's error", () => {
  const upstream = JSON.stringify({
    type: "error",
    error: { type: "invalid_request_error", message: "image is too large" },
  });
  for (const [name, provider, answer, expected, tries, remedy] of [
    [
      "an empty account",
      "openai",
      failing(429, { error: { type: "insufficient_quota", code: null, message: "You exceeded your quota" } }),
      /out of credit/,
      1,
    ],
    [
      "a spending limit",
      "anthropic",
      failing(429, {
        type: "error",
        error: { type: "rate_limit_error", message: "No.", details: { error_code: "enforced_spend_limit_reached" } },
      }),
      /raise the limit/,
      1,
    ],
    [
      "DashScope's quota for a minute",
      "dashscope",
      failing(429, {
        error: { code: "insufficient_quota", type: "insufficient_quota", message: "You exceeded your quota" },
      }),
      /rate-limiting/,
      6,
    ],
    [
      "a forbidden model",
      "openai",
      failing(403, { error: { message: "Not in your region" } }),
      /may not use that model.*Not in your region/,
      1,
      "chooseModel",
    ],
    [
      "a web page",
      "litellm",
      failing(502, "<html><head><title>502 Bad Gateway</title></head><body>nginx</body></html>"),
      /overloaded\. Wait a moment, then continue\. \(502 Bad Gateway\)$/,
      6,
    ],
    [
      "a wait of an hour",
      "anthropic",
      failing(429, { error: { message: "Slow" } }, { "retry-after": "3600" }),
      /Wait 60 min/,
      1,
    ],
    [
      "a bad image in the stream",
      "openai",
      failing(
        200,
        sse({ type: "response.failed", response: { error: { code: "invalid_image", message: "Bad image" } } }),
        STREAM,
      ),
      /rejected the request\. \(Bad image\)/,
      1,
    ],
    [
      "OpenRouter's wrapper",
      "openrouter",
      failing(400, { error: { message: "Provider returned error", code: 400, metadata: { raw: upstream } } }),
      /\(image is too large\)/,
      1,
    ],
    [
      "Gemini's bad key",
      "gemini",
      failing(400, { error: { code: 400, message: "No good", details: [{ reason: "API_KEY_INVALID" }] } }),
      /refused the API key/,
      1,
      "setKey",
    ],
    [
      "AWS's bad signature",
      "bedrock",
      failing(403, { message: "The token is invalid" }, { "x-amzn-errortype": "UnrecognizedClientException:x" }),
      /refused the API key.*token is invalid/,
      1,
      "setKey",
    ],
    ...["anthropic", "openai", "gemini", "bedrock", "vllm"].flatMap((provider) => [
      [
        `a sign-in page from ${provider}`,
        provider,
        failing(200, "<!doctype html><title>Sign in</title>", { "content-type": "text/html" }),
        /as a model's server does\. It sent a web page\. \(Sign in\)/,
        1,
        "providers",
      ],
      [
        `an error sent as a success by ${provider}`,
        provider,
        failing(200, { error: { message: "No such route" } }),
        /rejected the request.*No such route/,
        1,
      ],
      [
        `a reply in one piece from ${provider}`,
        provider,
        failing(200, { id: "whole" }),
        /answered in one piece/,
        1,
        "providers",
      ],
    ]),
    [
      "an aborted reply",
      "vllm",
      failing(200, sse(saying("half"), { choices: [{ finish_reason: "abort" }] }), STREAM),
      /ended with abort/,
      6,
    ],
    [
      "an error as a chunk",
      "vllm",
      failing(200, sse(saying("half"), { object: "error", message: "boom", code: 400 }, "[DONE]"), STREAM),
      /rejected the request\. \(boom\)/,
      1,
    ],
    [
      "an error as a field",
      "vllm",
      failing(200, `${sse(saying("half"))}error: {"code":400,"message":"boom"}\n\n${sse("[DONE]")}`, STREAM),
      /rejected the request\. \(boom\)/,
      1,
    ],
    [
      "AWS's expired key",
      "bedrock",
      failing(403, { message: "Bearer Token has expired" }),
      /refused the API key/,
      1,
      "setKey",
    ],
    [
      "a filter's page",
      "openai",
      failing(403, "<html><title>Blocked</title></html>"),
      /A proxy or a gateway turned.*Blocked/,
      1,
      "providers",
    ],
    ["garbled events", "vllm", failing(200, sse('{"choices":['), STREAM), /reply was garbled/, 6],
  ]) {
    it(`names ${name}, after ${tries} tries`, async () => {
      const s = await behind(provider, answer);
      await assert.rejects(s.say("Hello"), expected);
      assert.deepEqual([s.posts, noticeOf(s.logged("notice").at(-1)).remedy], [tries, remedy]);
    });
  }

  for (const [server, answer] of Object.entries({
    "LM Studio": failing(
      200,
      `event: error\n${sse({ error: { message: "The number of tokens to keep is greater than the context length" } })}`,
      STREAM,
    ),
    xAI: failing(400, {
      code: "Client specified an invalid argument",
      error: "This model's maximum prompt length is 131072",
    }),
    Groq: failing(400, { error: { message: "Please reduce the length of the messages or completion." } }),
    OpenRouter: failing(400, {
      error: { message: "Provider returned error", metadata: { raw: '{"error":{"message":"prompt is too long"}}' } },
    }),
  })) {
    it(`leads to a compaction when it is ${server}'s overflow`, async () => {
      const s = await behind("openrouter", (sent, response) => sent.number !== 5 || answer(sent, response));
      await s.grow(6000);
      assert.equal(await s.say("More"), "end");
      assert.equal(s.logged("checkpoint").length, 1);
    });
  }

  it("is retried after Gemini's stated wait, and after a malformed reply", async () => {
    const limited = failing(429, {
      error: { code: 429, message: "Check your plan", details: [{ retryDelay: "12s" }] },
    });
    const malformed = failing(200, sse({ candidates: [{ finishReason: "MALFORMED_RESPONSE" }] }), STREAM);
    const s = await behind(
      "gemini",
      (sent, response) => [limited, malformed][sent.number - 1]?.(sent, response) ?? sent.number > 2,
    );
    const waits = [];
    s.onEvent = ({ wait }) => wait && waits.push(describeWait(wait));
    assert.equal(await s.say("Hello"), "end");
    assert.deepEqual([waits[0], waits.length], ["Rate limited. Trying again in 12 s (attempt 2 of 6).", 2]);
  });

  it("about reasoning summaries drops that field", async () => {
    const refusal = failing(400, {
      error: { message: "Your organization must be verified", param: "reasoning.summary", code: "unsupported_value" },
    });
    const s = await behind("openai", (sent, response) => !sent.body.reasoning?.summary || refusal(sent, response), {
      model: "gpt-6.2-sol",
    });
    assert.deepEqual([await s.say("Hello"), s.posts], ["end", 2]);
  });

  it("names a local server that is down, at once", async () => {
    const vllm = `http://127.0.0.1:${await freePort()}`;
    const s = await sceneWith({ provider: "vllm", model: "mystery" }, () => ({ baseUrls: { vllm } }));
    await assert.rejects(s.say("Hello"), /Nothing is listening.*Start the server/);
    assert.equal(s.logged("response").length, 1);
  });

  it("names a proxy that wants a sign-in, or is down", async () => {
    const proxy = createServer().on("connect", (_, socket) => socket.end("HTTP/1.1 407 Sign in\r\n\r\n"));
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    afterTest(() => proxy.close());
    let { port } = proxy.address();
    const s = await sceneWith({ provider: "vllm", model: "mystery" }, () => ({
      baseUrls: { vllm: "http://gateway.invalid" },
      proxyFor: () => `http://127.0.0.1:${port}`,
    }));
    await assert.rejects(s.say("Hello"), /The proxy did not pass.*wants a sign-in/);
    port = await freePort();
    await assert.rejects(s.say("Hello"), new RegExp(`The proxy did not pass.*127.0.0.1:${port}`));
  });

  it("does not say that a key was refused when none was sent", async () => {
    const url = await serve((_, response) => response.writeHead(401).end());
    const s = await sceneWith({ provider: "litellm", model: "mystery" }, () => ({ baseUrls: { litellm: url } }));
    await assert.rejects(s.say("Hello"), /No API key is set/);
  });

  it("is never blamed on the network when the fault is Simmer's", async () => {
    const s = await scene();
    s.services.models.add({
      ...s.services.models.provider("anthropic"),
      open: async () => ({ exchange: async () => undefined.length }),
    });
    await assert.rejects(s.say("Hello"), /a fault in Simmer/);
  });
});

describe("waiting", () => {
  it("is told within 30 s, before the first byte and in a stalled stream, and ends in a retry", async () => {
    const s = await behind("anthropic", (sent, response) => {
      if (sent.number === 2) response.writeHead(200, STREAM).write('event: ping\ndata: {"type":"ping"}\n\n');
      return sent.number !== 2;
    });
    await s.say("First");
    const saying = s.say("Hangs");
    await until(() => s.posts === 2);
    await s.clock.pass(30_000);
    assert.equal(describeWait(s.session.status().wait), "Waiting for the model's first word, 30 s so far…");
    await s.clock.pass(5 * MINUTE);
    assert.equal(await saying, "end");
    assert.match(s.logged("response")[1].error, /stopped answering/);

    s.settings.baseUrls.anthropic = s.simulator.url;
    const stalled = held({ text: prose(900) });
    s.replies.push(stalled.reply);
    let hasStreamed = false;
    s.onEvent = ({ type }) => (hasStreamed ||= type === "streamed");
    const again = s.say("Stalls");
    await until(() => hasStreamed);
    await s.clock.pass(25_000);
    assert.match(describeWait(s.session.status().wait), /^The reply has been silent for 25 s/);
    stalled.release();
    await again;
    assert.equal(s.session.status().wait, undefined);
  });

  it("has no limit for a local model, and does not depend on the host's fetch", async () => {
    const s = await scene({ settings: { provider: "vllm", model: "mystery" } });
    const { fetch } = globalThis;
    globalThis.fetch = () => assert.fail("The editor's fetch would give up after 300 s.");
    afterTest(() => (globalThis.fetch = fetch));
    s.replies.push(async () => (await s.clock.pass(20 * MINUTE), { text: "At last." }));
    assert.equal(await s.say("Hello"), "end");
    assert.equal(s.requests.length, 1);
  });
});

describe("a compatible server's stream", () => {
  for (const [shape, events] of Object.entries({
    "no finish reason": [saying("Hi"), "[DONE]"],
    "a null delta and no [DONE]": [saying("Hi"), { choices: [{ delta: null, finish_reason: "eos" }] }],
    "content in parts": [saying([{ type: "text", text: "Hi" }]), "[DONE]"],
  })) {
    it(`is taken with ${shape}`, async () => {
      const s = await behind("vllm", failing(200, sse(...events), STREAM));
      await s.say("Hello");
      assert.deepEqual([s.logged("assistant")[0].blocks, s.posts], [[{ type: "text", text: "Hi" }], 1]);
    });
  }

  it("is asked for on a connection of its own where the server is llama.cpp", async () => {
    const asked = [];
    const s = await behind("llama.cpp", (sent, response) => {
      if (sent.number > 0) asked.push(response.req.headers.connection);
      response.setHeader("server", "llama.cpp");
      return true;
    });
    await s.say("Hello");
    assert.deepEqual(asked, ["close"]);
  });

  it("is taken under the type of JSON", async () => {
    const s = await behind("vllm", failing(200, sse(saying("Hi"), "[DONE]")));
    assert.equal(await s.say("Hello"), "end");
  });

  it("may give each piece of a call an id of its own", async () => {
    const piece = (id, part) => ({ choices: [{ delta: { tool_calls: [{ index: 0, id, function: part }] } }] });
    const events = sse(
      piece("a", { name: "read", arguments: '{"path"' }),
      piece("b", { arguments: ':"x"}' }),
      "[DONE]",
    );
    const s = await behind(
      "vllm",
      (sent, response) => sent.number !== 1 || failing(200, events, STREAM)(sent, response),
    );
    await s.say("Hello");
    assert.deepEqual(s.logged("assistant")[0].blocks, [{ type: "call", id: "a", name: "read", args: '{"path":"x"}' }]);
  });

  it("may be a refusal, which is shown and not asked for again", async () => {
    const refusal = { choices: [{ delta: { refusal: "I cannot." }, finish_reason: "stop" }] };
    const s = await behind("vllm", failing(200, sse(refusal), STREAM));
    assert.equal(await s.say("Hello"), "refusal");
    assert.deepEqual([s.logged("assistant")[0].blocks, s.posts], [[{ type: "text", text: "I cannot." }], 1]);
  });

  it("gives its usage inside the choice, and its writes among the details", async () => {
    const usage = {
      prompt_tokens: 1000,
      prompt_tokens_details: { cached_tokens: 600, cache_creation_input_tokens: 300 },
    };
    const s = await behind(
      "moonshot",
      failing(200, sse(saying("Hi"), { choices: [{ finish_reason: "stop", usage }] }), STREAM),
    );
    await s.say("Hello");
    assert.deepEqual(s.ledger.entries[0].usage, {
      plain: 100,
      read: 600,
      write: 300,
      longWrite: 0,
      output: 0,
      detail: "cache",
    });
  });

  it("has thinking that LiteLLM repeats sent back once", async () => {
    const s = await scene({ settings: { provider: "litellm", model: "claude-sonnet-5" } });
    const piece = (thinking, more) => ({
      choices: [{ delta: { thinking_blocks: [{ type: "thinking", thinking, ...more }] } }],
    });
    await s.play({
      text: "Hi",
      tamper: (events) => [piece("One "), piece("two"), piece("One two", { signature: "s" }), ...events],
    });
    await s.say("On");
    assert.match(s.last.raw, /"thinking":"One two","signature":"s"/);
  });
});

describe("what a server tells of its models", () => {
  it("gives OpenRouter's prices and modalities, and its own charge is the bill", async () => {
    const pricing = { prompt: "0.0000005", completion: "0.000002", input_cache_read: "0.00000005" };
    const data = [
      { id: "a/b", context_length: 65_536, pricing, architecture: { input_modalities: ["text"] } },
      { id: "auto", pricing: { prompt: "-1", completion: "-1" } },
    ];
    const usage = { prompt_tokens: 1000, cost: 0.0123 };
    const s = await behind(
      "openrouter",
      (sent, response) =>
        void response
          .writeHead(200, STREAM)
          .end(sent.number ? sse(saying("Hi"), { choices: [], usage }, "[DONE]") : JSON.stringify({ data })),
      { model: "a/b" },
    );
    await s.say("Hello");
    const { prices, images, window, local } = s.session.forecast().model;
    assert.deepEqual(
      [prices, images, window, local],
      [{ plain: 0.5, output: 2, read: 0.05, write: 0.5, longWrite: 0.5 }, false, 65_536, false],
    );
    assert.equal(s.conversation.spentUsd, 0.0123);
    await s.services.models.learn({ provider: "openrouter", model: "auto" });
    assert.equal(s.services.models.describe({ provider: "openrouter", model: "auto" }).prices, undefined);
  });

  it("is known before a long first message is sized", async () => {
    const s = await behind(
      "vllm",
      (sent, response) => sent.number > 0 || void response.end('{"data":[{"id":"mystery","max_model_len":131072}]}'),
    );
    assert.equal(await s.say(prose(30_000)), "end");
  });
});

describe("a vendor's own rules", () => {
  it("give the highest efforts 64k of output", async () => {
    const s = await scene({ settings: { effort: "max" } });
    await s.say("Hello");
    assert.equal(bodyOf(s.last).max_tokens, 64_000);
  });

  it("send Gemini's signature on empty text back, and to nobody else", async () => {
    const s = await scene({ settings: { provider: "gemini" } });
    const signed = { candidates: [{ content: { parts: [{ text: "", thoughtSignature: "c2ln" }] } }] };
    await s.play({ text: "Hi", tamper: (events) => events.toSpliced(-1, 0, signed) });
    await s.say("On");
    assert.match(s.last.raw, /"parts":\[\{"text":"Hi"\},\{"text":"","thoughtSignature":"c2ln"\}\]/);
    await s.session.setModel({ provider: "anthropic", model: "claude-sonnet-5", effort: "default" });
    assert.equal(await s.say("On"), "end");
  });

  it("put a result's image after it on Gemini 2.5", async () => {
    const s = await scene({ files: { "a.png": png(8, 8) }, settings: { provider: "gemini", model: "gemini-2.5-pro" } });
    await s.play(reading("a.png"));
    assert.deepEqual(
      bodyOf(s.last)
        .contents.slice(-2)
        .map(({ parts }) => Object.keys(parts[0].functionResponse?.parts ?? parts[0])),
      [["functionResponse"], ["inlineData"]],
    );
  });

  it("keep an image of over 5 MB from a cloud", async () => {
    const large = Buffer.concat([png(8, 8), Buffer.alloc(4_000_000)]);
    const s = await scene({ settings: { provider: "bedrock" } });
    await s.say("Look", { images: [large] });
    assert.ok(s.last.raw.length < 100_000);
    assert.match(noticeOf(s.logged("prune")[0]).text, /images of 1 message/);
  });

  it("are what the simulator holds a request to", async () => {
    const s = await scene();
    await s.say("Hello");
    const post = (body, headers) => fetch(`${s.simulator.url}/v1/messages`, { method: "POST", body, headers });
    await post(s.last.raw.replace('"cache_control"', '"cache_controll"'));
    await post(s.last.raw, { "anthropic-betas": "x" });
    assert.deepEqual(
      s.simulator.rejections.splice(0).map((text) => /cache_controll|anthropic-betas/.test(text)),
      [true, true],
    );
  });
});

describe("credentials", () => {
  async function withSources(settings, sourcesFor) {
    const s = await sceneWith(settings, sourcesFor);
    await s.say("Hello");
    return s.last;
  }

  it("sign a request to Bedrock through its SDK, for the region", async () => {
    const aws = {
      AWS_ACCESS_KEY_ID: "AKIAMADEUP",
      AWS_SECRET_ACCESS_KEY: "made-up",
      AWS_SESSION_TOKEN: "token",
      AWS_REGION: "eu-west-1",
    };
    const { headers, path } = await withSources({ provider: "bedrock" }, (url) => ({
      environment: { ...aws, ANTHROPIC_BEDROCK_BASE_URL: url },
    }));
    assert.match(headers.authorization, /^AWS4-HMAC-SHA256 Credential=AKIAMADEUP\/\d+\/eu-west-1\/bedrock\//);
    assert.deepEqual(
      /SignedHeaders=([^,]+)/
        .exec(headers.authorization)[1]
        .split(";")
        .filter((name) => !(name in headers)),
      [],
    );
    assert.equal(path, "/model/global.anthropic.claude-sonnet-5-6/invoke-with-response-stream");
  });

  it("reach Vertex at the address's project", async () => {
    const storedKey = async () => "made-up";
    const vertex = await withSources({ provider: "vertex-claude" }, (url) => ({
      storedKey,
      baseUrls: { "vertex-claude": `${url}/v1/projects/shop` },
    }));
    assert.deepEqual(
      [vertex.path, vertex.headers.authorization],
      [
        "/v1/projects/shop/locations/global/publishers/anthropic/models/claude-sonnet-5-6:streamRawPredict",
        "Bearer made-up",
      ],
    );
  });

  it("reach Azure under its own header and path", async () => {
    const azure = await withSources({ provider: "azure", model: "gpt-6.2-sol" }, (url) => ({
      environment: { AZURE_OPENAI_ENDPOINT: `${url}/`, AZURE_OPENAI_API_KEY: "made-up" },
    }));
    assert.deepEqual([azure.path, azure.headers["api-key"]], ["/openai/v1/responses", "made-up"]);
  });

  it("may be ANTHROPIC_AUTH_TOKEN", async () => {
    const { headers } = await withSources({}, (url) => ({
      environment: { ANTHROPIC_AUTH_TOKEN: "token", ANTHROPIC_BASE_URL: url },
    }));
    assert.deepEqual([headers.authorization, headers["x-api-key"]], ["Bearer token", undefined]);
  });

  it("from the environment never serve a second provider of a kind", async () => {
    const sources = {
      environment: { ANTHROPIC_API_KEY: "mine" },
      baseUrls: { "anthropic:work": "https://api.anthropic.com" },
    };
    await assert.rejects(connect("anthropic:work", sources), /No API key/);
  });

  it("go through a proxy", async () => {
    const asked = [];
    let simulatorPort;
    const proxy = createServer().on("connect", (request, socket) => {
      asked.push(request.url);
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      socket
        .on("error", () => undefined)
        .pipe(connectSocket(simulatorPort, "127.0.0.1").on("error", () => undefined))
        .pipe(socket);
    });
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    afterTest(() => proxy.close());
    await withSources({}, (url) => {
      simulatorPort = new URL(url).port;
      return {
        storedKey: async () => "made-up",
        baseUrls: { anthropic: "http://gateway.invalid" },
        proxyFor: () => `http://127.0.0.1:${proxy.address().port}`,
      };
    });
    assert.deepEqual(asked, ["gateway.invalid:80"]);
  });

  it("in an address are refused, and stay out of the log", async () => {
    const s = await scene();
    s.settings.baseUrls.anthropic = s.simulator.url.replace("//", "//bob:PASSW0RD@");
    await assert.rejects(s.say("Hello"), /Take the name and password out/);
    assert.doesNotMatch(JSON.stringify(s.conversation.records), /PASSW0RD/);
  });

  it("are asked for only at an address that can work", () => {
    const flawed = ["localhost:1234", "http://", "https://a b", "https://me:pw@x", "https://x/v1/chat/completions"];
    assert.deepEqual([...flawed, "http://[::1]:80/v1/"].filter(flawInAddress), flawed);
  });

  it("find a price for a cloud's model ids", () => {
    const ids = [
      ["bedrock", "anthropic.claude-haiku-4-5-20251001-v1:0"],
      ["bedrock", "arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-haiku-4-5-20251001-v1:0"],
      ["vertex-claude", "claude-haiku-4-5@20251001"],
    ];
    assert.deepEqual(
      ids.map((id) => describeModel(...id).prices.plain),
      [1, 1, 1],
    );
  });
});

describe("the cache check", () => {
  const withoutMarker = (message) => (message.content.forEach?.((part) => delete part.cache_control), message);
  let stamps = 0;

  it("does not blame the server for a model that forgets the word", async () => {
    const s = await scene();
    const report = await checkCache(s.services, s.session.status().choice, new AbortController().signal);
    assert.match(report, /The cache works[^]*did not recall/);
  });

  for (const [fault, change, verdict] of [
    ["nothing wrong", () => undefined, /The cache works/],
    [
      "markers dropped from tool results",
      ({ messages }) => messages.filter(({ role }) => role === "tool").forEach(withoutMarker),
      /drops cache markers from tool results/,
    ],
    [
      "all markers dropped",
      ({ messages }) => messages.filter(({ content }) => content).forEach(withoutMarker),
      /Nothing was cached, though markers were sent/,
    ],
    [
      "cut prompts",
      ({ messages }) =>
        messages
          .filter(({ role }) => role === "tool")
          .forEach(({ content }) => (content[0].text = content[0].text.slice(0, 200))),
      /cuts prompts short/,
    ],
    [
      "a stamped system prompt",
      ({ messages }) => (messages[0].content[0].text += ++stamps),
      /changes the start of the prompt/,
    ],
    ["two backends", ({ messages }) => (messages[0].content[0].text += messages.length > 4), /several backends/],
  ]) {
    it(`finds ${fault}, within the stated price`, async () => {
      const script = ({ raw }) => ({ text: /nonce is (\w+)/.exec(raw)[1] });
      const s = await behind(
        "litellm",
        ({ body }) => (body && change(body), true),
        { model: "claude-sonnet-5" },
        { script },
      );
      const { choice } = s.session.status();
      assert.match(await checkCache(s.services, choice, new AbortController().signal), verdict);
      assert.ok(s.simulator.usd <= checkPriceUsd(s.services.models.describe(choice)).most);
    });
  }
});
