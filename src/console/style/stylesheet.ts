import { BASE } from './base.js';
import { LISTS } from './lists.js';
import { REVIEW } from './review.js';

export const STYLESHEET = [BASE, LISTS, REVIEW].join('');
