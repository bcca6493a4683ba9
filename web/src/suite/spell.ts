/** Splits a text so that every odd part is the escape of a character that would not be seen for what it is. */
export function spell(text: string): string[] {
  const unseen = /((?![\n\t ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}])/u;
  return text.split(unseen).map((part, index) => {
    if (index % 2 === 0) return part;
    const code = (part.codePointAt(0) ?? 0).toString(16);
    return part === "\r" ? "\\r" : code.length > 4 ? `\\U${code.padStart(8, "0")}` : `\\u${code.padStart(4, "0")}`;
  });
}
