import { onEveryDevice } from '../devices.js';
import { arithmetic } from './arithmetic.js';
import { execution } from './execution.js';

onEveryDevice({ ...arithmetic, ...execution });
