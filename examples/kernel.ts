import { f32, gridFor, input, kernel, openDevice, output, u32, when } from 'virial/kernel';

const saxpy = kernel('saxpy', { x: input(f32), y: output(f32), a: f32, n: u32 }, ({ x, y, a, n }, { id }) => {
  when(id.lt(n), () => y.set(id, x.at(id).mul(a).add(y.at(id))));
});

const device = await openDevice();
const x = device.buffer(f32, Float32Array.of(1, 2, 3));
const y = device.buffer(f32, Float32Array.of(10, 20, 30));
device.launch(saxpy, gridFor(3), { x, y, a: 2, n: 3 }); // A wrong or missing argument does not compile.
console.log(await y.read()); // 12, 24, 36
device.close();
