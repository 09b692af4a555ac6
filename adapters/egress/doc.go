// Package egress is Kurir's way out: a [Guard] says where requests may go, and
// a [Sender] signs webhooks and posts them there.
//
// The sender speaks HTTP/1.1 over a pool of its own, with fasthttp's header
// parser. Stock clients cannot keep two promises at once: that a kept-alive
// connection which the receiver had closed is no failure, and that every
// request which a receiver sees has an attempt in history. They either resend
// whenever a reused connection dies, or never do. This one resends only on
// evidence that the receiver's program did not get the request.
package egress
