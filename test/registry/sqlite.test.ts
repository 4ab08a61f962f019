import t from 'tap';
import { registrySuite } from './suite/index.js';

await registrySuite(t);
