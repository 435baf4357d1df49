import { onEveryDevice } from '../devices.js';
import { arithmetic } from './arithmetic.js';
import { execution } from './execution.js';
import { packs } from './packs.js';

onEveryDevice({ ...arithmetic, ...execution, ...packs });
