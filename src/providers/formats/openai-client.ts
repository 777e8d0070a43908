import OpenAI from "openai";
import { PLACEHOLDER_KEY, transportFor } from "../transports/fetch.ts";
import type { Exchange } from "./wire.ts";

export const openAiClient = ({ connection, request }: Exchange): OpenAI =>
  new OpenAI({
    baseURL: connection.baseUrl,
    apiKey: PLACEHOLDER_KEY,
    fetch: transportFor(connection, request.cacheKey),
    maxRetries: 0,
    logLevel: "off",
  });
