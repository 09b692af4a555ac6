package bench

import (
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"strconv"
)

const (
	eventType    = "invoice.paid"
	invoiceLines = 10

	// An event's ID is its serial number, scrambled: it looks and compresses like
	// a random one, and yet a receiver can tell which event it has.
	idPrefix   = "evt_"
	scramble   = 0x9e3779b97f4a7c15
	unscramble = 0xf1de83e19937733d // The inverse, modulo 2⁶⁴.
)

var products = []string{
	"Team plan, monthly", "Extra seat", "Priority support", "Storage, 100 GB",
	"API calls, 1 million", "Custom domain", "Audit log export", "Onboarding session",
}

func appendEventID(b []byte, serial int64) []byte {
	return appendHex(append(b, idPrefix...), uint64(serial)*scramble, 8)
}

func parseEventID(id []byte) (serial int64, ok bool) {
	var raw [8]byte
	if len(id) != len(idPrefix)+2*len(raw) {
		return 0, false
	}
	_, err := hex.Decode(raw[:], id[len(idPrefix):])
	serial = int64(binary.BigEndian.Uint64(raw[:]) * unscramble)
	return serial, err == nil && serial >= 0
}

// appendInvoice appends 1.5 KB of JSON. It depends on the serial number alone,
// so that an event which is published again is the same event.
func appendInvoice(b []byte, serial int64) []byte {
	var random rand.PCG
	random.Seed(uint64(serial), scramble)

	b = appendHex(append(b, `{"id":"in_`...), random.Uint64(), 8)
	b = appendHex(append(b, `","customer":"cus_`...), random.Uint64(), 8)
	b = appendHex(append(b, `","subscription":"sub_`...), random.Uint64(), 8)
	b = append(b, `","status":"paid","currency":"eur","lines":[`...)
	var total uint64
	for i := range invoiceLines {
		if i > 0 {
			b = append(b, ',')
		}
		quantity, price := 1+random.Uint64()%20, 100+random.Uint64()%99_900
		total += quantity * price
		b = appendHex(append(b, `{"id":"il_`...), random.Uint64(), 8)
		b = appendHex(append(b, `","sku":"SKU-`...), random.Uint64(), 4)
		b = append(append(b, `","description":"`...), products[random.Uint64()%uint64(len(products))]...)
		b = strconv.AppendUint(append(b, `","quantity":`...), quantity, 10)
		b = strconv.AppendUint(append(b, `,"unit_amount":`...), price, 10)
		b = append(strconv.AppendUint(append(b, `,"amount":`...), quantity*price, 10), '}')
	}
	return append(strconv.AppendUint(append(b, `],"total":`...), total, 10), '}')
}

// appendHex appends the first bytes of n.
func appendHex(b []byte, n uint64, bytes int) []byte {
	var raw [8]byte
	binary.BigEndian.PutUint64(raw[:], n)
	return hex.AppendEncode(b, raw[:bytes])
}
