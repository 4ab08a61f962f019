import { Option } from 'commander';

/** An option that a variable can set too: TOOLVOUCH_TLS_CERT for `--tls-cert`. */
export function variableOption(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.env(`TOOLVOUCH_${option.name().toUpperCase().replaceAll('-', '_')}`);
}
