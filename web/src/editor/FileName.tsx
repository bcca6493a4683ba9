import type { ComponentChildren, VNode } from "preact";
import { useLoad } from "../kit/hooks";
import { clickOnEnter } from "../kit/keys";
import { attempt } from "../kit/toasts";
import { call, inEditor } from "../wire/client";
import { parseFileRef, splitAtFileNames } from "./fileNames";
import type { FileRef } from "./protocol";

interface Props {
  /** What may name a file, and a line of it. */
  of: string;
  /** Is inside a control, which keeps the keyboard. */
  nested?: boolean;
  children: ComponentChildren;
}

/** In an editor, a click opens the file, if there is one of that name. */
export function FileName({ of, nested, children }: Props): VNode {
  const file = inEditor ? parseFileRef(of) : undefined;
  return file ? <Opener {...{ file, nested, children }} /> : <>{children}</>;
}

/** A span of code that opens the file which it names. */
export function asFileName(code: string): ComponentChildren {
  return inEditor ? <FileName of={code}>{code}</FileName> : code;
}

/** Prose in which the names of files open them. */
export function withFileNames(prose: string): ComponentChildren {
  if (!inEditor) return prose;
  return splitAtFileNames(prose).map((part, i) => (i % 2 ? <FileName of={part}>{part}</FileName> : part));
}

function Opener({ file, nested, children }: Omit<Props, "of"> & { file: FileRef }): VNode {
  const exists = useLoad((abort) => call("editor.hasFile", file, abort), [file.name, file.line]).value;
  if (!exists) return <>{children}</>;
  const open = (event: MouseEvent): void => {
    event.stopPropagation();
    attempt(call("editor.openFile", file));
  };
  return nested ? (
    <span class="file-name" onClick={open}>
      {children}
    </span>
  ) : (
    <span class="file-name markdown-link" role="link" tabIndex={0} onClick={open} onKeyDown={clickOnEnter}>
      {children}
    </span>
  );
}
