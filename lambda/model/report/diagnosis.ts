/** Each id is a heading of docs/runbook.md. The texts are whole sentences. */
export interface Cause {
  id: string;
  summary: string;
  basis: 'observed' | 'inferred';
  /** It explains too little of a failing day to be its likely cause. */
  minor?: true;
  evidence: string[];
  ruledOut: string[];
  nextSteps: string[];
}

/** Where rows were first lost or gained. */
export interface Diagnosis {
  /** Business to Kafka, Kafka to inserted, inserted to raw, and raw to aggregate. */
  hop: 'producer' | 'sink' | 'table' | 'aggregate' | 'unknown';
  /** Names the hop in plain words, and says so when the evidence fits no cause. */
  summary: string;
}
