import type { Traffic } from '../traffic/traffic';
import type { Client } from '../transcript';

/** The program that sent these requests, if it is one that the user runs but cannot change. */
export function clientOf({ recorded }: Traffic): Client | undefined {
  return recorded.find(({ client }) => client)?.client;
}

/** Whether the user's own application continues message threads. */
export function usesThreads(traffic: Traffic): boolean {
  return traffic.recorded.some(({ continues }) => continues !== undefined) && clientOf(traffic) === undefined;
}
