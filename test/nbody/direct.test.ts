import { onEveryDevice } from '../devices.js';
import { directCases } from './cases/direct.js';

onEveryDevice(directCases);
