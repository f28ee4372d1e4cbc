// What the server adds to LSP. docs/language-server.md describes each field.

import { NotificationType, RequestType0 } from "vscode-languageclient/node";

export type State = "fresh" | "stale" | "failed" | "untrusted" | "never_run";

export interface Source {
  name: string;
  state: State | "unverified";
  detail: string;
  workspace: string;
}

export interface Status {
  verdict: "pass" | "fail" | "unknown";
  reasons: string[];
  state: State;
  busy: boolean;
  sources: Source[];
  problems: string[];
  counts: Record<"open" | "stale" | "suppressed" | "lapsed" | "proposed" | "invalid", number>;
}

export interface ReviewItem {
  state: string;
  label: string;
  text: string;
  workspace: string;
  id?: string;
  by?: string;
  uri?: string;
  line?: number;
}

export const statusNotification = new NotificationType<Status>("reef/status");
export const reviewRequest = new RequestType0<{ items: ReviewItem[] }, void>("reef/review");
