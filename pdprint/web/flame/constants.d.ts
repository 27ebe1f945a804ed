// What flame_put_script() defines ahead of the scripts; picture/flame.h explains them.
declare const MARGIN: number, ROW: number, INSET: number, LETTER_WIDTH: number;
declare const BOXES_MAX: number, LEVELS: number, LEAST_SCALE: number;
