import { onEveryDevice } from '../devices.js';
import { treeCases } from './cases/tree.js';

onEveryDevice(treeCases);
