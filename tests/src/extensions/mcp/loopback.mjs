// The reference server would listen on every interface. This gives it a free port on loopback, and prints that.
import { Server } from 'node:net';

const listen = Server.prototype.listen;
Server.prototype.listen = function () {
  return listen.call(this, 0, '127.0.0.1', () => console.log(`port ${this.address().port}`));
};
