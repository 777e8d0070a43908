// The host and the chat page both add to a draft. No Node imports: the webview bundles this file.

interface Parts<Attachment> {
  text: string;
  attachments: Attachment[];
  images: string[];
}

export const NO_DRAFT: Parts<never> = { text: "", attachments: [], images: [] };

export const joined = <Attachment>(first: Parts<Attachment>, second: Parts<Attachment>): Parts<Attachment> => ({
  text: [first.text, second.text].filter(Boolean).join(/\s$/.test(first.text) ? "" : "\n"),
  attachments: [...first.attachments, ...second.attachments],
  images: [...first.images, ...second.images],
});

export const isEmpty = ({ text, attachments, images }: Parts<unknown>): boolean =>
  !text.trim() && attachments.length + images.length === 0;
