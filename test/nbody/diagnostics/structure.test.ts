import { onEveryDevice } from '../../devices.js';
import { structure } from './cases.js';

onEveryDevice(structure);
