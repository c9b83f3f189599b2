export function fitOnPrint() {}
