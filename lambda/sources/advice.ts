import { describeError } from '../model/errors.ts';

/** What a driver or OpenSSL says, and what it means to the person who wrote the configuration. */
const ADVICE: [RegExp, string][] = [
  [
    /self.signed certificate|unable to (verify the first|get (local )?issuer) certificate|certificate signature failure/i,
    "the server's certificate is not signed by a trusted authority; set tls.ca to the authority's certificate",
  ],
  [
    /does not match certificate's/i,
    "the server's certificate is for another host; connect by a name that it holds, or set tls.serverName to one",
  ],
  [/certificate (has expired|is not yet valid)/i, "the server's certificate is out of date; have it renewed"],
  [
    /alert certificate required|requires a valid client certificate/i,
    'the server wants a client certificate; set tls.cert and tls.key',
  ],
  [
    /alert (unknown ca|bad certificate|certificate (unknown|expired))/i,
    'the server refuses the client certificate; set tls.cert and tls.key to one that it trusts',
  ],
  [
    /does not support (SSL|secure)|wrong version number|packet length too long/i,
    'TLS is asked for, but this port offers none; use the TLS port, or turn TLS on at the server',
  ],
  [
    /insecure transport|public key retrieval|pg_hba.conf .*no encryption/i,
    'the server refuses this login without TLS; allow TLS on both sides',
  ],
  [
    /affected by row-level security/,
    'a policy could hide rows; give the user BYPASSRLS, or accept its policies with ?options=-c%20row_security%3Don in the URL',
  ],
];

/** The error, led by its likely cause and fix where one is known. */
export function withAdvice(error: unknown): unknown {
  const said = describeError(error);
  const advice = ADVICE.find(([pattern]) => pattern.test(said))?.[1];
  return advice ? new Error(advice, { cause: error }) : error;
}
