import { onEveryDevice } from '../devices.js';
import { parallel } from './cases.js';

onEveryDevice(parallel);
