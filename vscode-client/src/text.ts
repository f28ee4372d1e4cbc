// Words for messages.

/** VS Code makes links and icons of these, and the text comes from the repository. */
export function asText(text: string): string {
  return text.replaceAll("](", "] (").replaceAll("$(", "$ (");
}

export function inWords(items: string[]): string {
  return new Intl.ListFormat("en-GB").format(items);
}
