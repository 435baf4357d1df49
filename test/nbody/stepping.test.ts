import { onEveryDevice } from '../devices.js';
import { steppingCases } from './cases/stepping.js';

onEveryDevice(steppingCases);
