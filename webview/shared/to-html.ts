// From a model's Markdown to HTML. HTML in it stays text, an image becomes a link, and a link may lead only to the web.
import DOMPurify from "dompurify";
import { Marked, type Token } from "marked";
import { highlight } from "./highlight.ts";

const FILE_REFERENCE = /^(?=.*[/:])([\w@./-]+\.[a-z]\w*)(?::(\d+)(?:[-:]\d+)?)?$/i;

const escaped = (text: string): string => text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

const markdown = new Marked({
  breaks: true,
  renderer: {
    html: ({ text }): string => escaped(text),
    image: ({ href, text }): string => `<a href="${escaped(href)}">${escaped(text || href)}</a>`,
    checkbox: ({ checked }): string => (checked ? "☑ " : "☐ "),
    code: ({ text, lang = "" }): string =>
      `<div class="code"><button class="icon codicon codicon-copy" title="Copy" aria-label="Copy" data-copy></button>` +
      `<pre tabindex="0"><code>${highlight(text, lang.split(/\s/, 1).join("")) ?? escaped(text)}</code></pre></div>`,
    codespan({ text }): string {
      const [, path, line = ""] = FILE_REFERENCE.exec(text) ?? [];
      const code = `<code>${escaped(text)}</code>`;
      return path ? `<button class="link" data-path="${escaped(path)}" data-line="${line}">${code}</button>` : code;
    },
  },
  // The lexer leaves text after an opening <code> or <pre> unescaped, for a renderer that lets such tags through.
  walkTokens(token): void {
    if (token.type === "text") token.escaped = false;
  },
});

const SANITISING = {
  ALLOWED_TAGS:
    "a blockquote br button code del div em h1 h2 h3 h4 h5 h6 hr li ol p pre span strong table tbody td th thead tr ul".split(
      " ",
    ),
  ALLOWED_ATTR: ["href", "class", "title", "aria-label", "tabindex", "start", "align"],
  ADD_URI_SAFE_ATTR: ["tabindex", "start", "align"],
  ALLOWED_URI_REGEXP: /^(?:https?|mailto):/i,
};

export const blocksOf = (text: string): Token[] => markdown.lexer(text);

export const toHtml = (text: string): string => DOMPurify.sanitize(markdown.parse(text, { async: false }), SANITISING);
