import { ConnectionError } from '../../connection.js';

export function signInError(cause: string): ConnectionError {
  return new ConnectionError('unreachable', `Could not sign in to the server: ${cause}`);
}

/** For `catch`. The SDK's errors quote what a server sent, so only our own pass. */
export function failing(cause: string): (error: unknown) => never {
  return (error) => {
    throw error instanceof ConnectionError ? error : signInError(cause);
  };
}
