// What the server adds to LSP. docs/reference/language-server.md describes each field.

import { NotificationType, RequestType, RequestType0 } from "vscode-languageclient/node";

export type State = "fresh" | "stale" | "failed" | "untrusted" | "never_run";

export interface Source {
  name: string;
  state: State | "unverified";
  detail: string;
  workspace: string;
  muted: boolean;
}

export interface Totals {
  verdict: "pass" | "fail" | "unknown";
  reasons: string[];
  state: State;
  busy: boolean;
  problems: string[];
  counts: Record<"open" | "stale" | "suppressed" | "lapsed" | "proposed" | "invalid", number>;
}

export interface WorkspaceTotals extends Totals {
  workspace: string;
  name: string;
  untrusted: string[];
}

export interface Status extends Totals {
  sources: Source[];
  workspaces: WorkspaceTotals[];
}

export interface Watch {
  scope: string;
  places: { label: string; path: string; line: number; endLine: number; code: string }[];
  unfollowed: string[];
}

export interface Preview {
  /** From `reef lsp` it has a workspace, and from `reef wrap` a file. */
  target: { ids: string[]; workspace?: string; uri?: string };
  reason: string;
  watches: Record<string, Watch[]>;
}

export interface ReviewItem {
  state: string;
  label: string;
  text: string;
  workspace: string;
  workspaceName: string;
  id?: string;
  target?: unknown;
  lapse?: string;
  by?: string;
  uri?: string;
  line?: number;
}

export const statusNotification = new NotificationType<Status>("reef/status");
export const previewRequest = new RequestType<{ target: unknown }, Preview, void>("reef/preview");
export const checkTermsRequest = new RequestType<
  { expires: string },
  { problem: string | null },
  void
>("reef/checkTerms");
export const reviewRequest = new RequestType0<{ items: ReviewItem[] }, void>("reef/review");
