package reader

import "testing"

func TestEnglishIsEnglishHoweverTerse(t *testing.T) {
	for _, text := range []string{
		"", " \n", "59.90 / 2026-03-02", "👍", "OK", "N/A", "DOA",
		"Order A-7: 1 x electric kettle, 59.90 paid on 2026-03-02.",
		"PCB corroded; LCI tripped",
		"RMA 4471 rcvd, PSU dead, no POST",
		"THE KETTLE ARRIVED BROKEN",
		"Signed for by José García at the café in São Paulo.",
		"Kowalczyk signed.\nRegards,\nAna Kowalczyk",
		"Shipped by Müller Logistik GmbH to Den Haag via Köln.",
		"A crack of 40 μm, at 5 kΩ and 20 °C.",
		"Pt c/o dyspnea; metformin 500 mg bid, hx of afib.",
		"i didnt get the parcle, pls refund asap",
		"The fee is pro rata, on a bona fide claim.",
		"See https://example.com/de/hilfe/rueckgabe-und-umtausch or write to kundendienst@example.de",
		`{"sku": "KT-9", "qty": 2, "status": "delivered", "tx_id": "9f8a7c"}`,
		"ＦＵＬＬ ｗｉｄｔｈ ｌｅｔｔｅｒｓ",
	} {
		if !IsEnglish(text) {
			t.Errorf("%q is taken for another language", text)
		}
	}
}

func TestAnotherLanguageIsNotEnglishEvenInPart(t *testing.T) {
	for _, text := range []string{
		"水壶摔过。", "Чайник уронили.", "Έπεσε κάτω.", "سقط الجهاز", "落としました",
		"Das Gerät ist heruntergefallen.", "Gehäuse gebrochen", "Wasserschaden", "DAS GERÄT IST NASS GEWORDEN",
		"Se me cayó al suelo.", "No funciona", "Je l'ai fait tomber.", "Écran cassé", "Het is in het water gevallen.",
		"Mi è caduto per terra.", "O produto chegou quebrado.", "Czajnik spadł na podłogę.", "Ürün kırık geldi.",
		"Barang rusak saat diterima.", "Tôi đã làm rơi nó.", "wo ba shuihu shuai huai le", "Wǒ bǎ tā shuāi le.",
		"mera phone pani mein gir gaya",
		"The unit was inspected on Monday and is in good order. Es ist heruntergefallen. Please refund it.",
		"The customer wrote that se le cayó al agua, and asked for a refund of the full price.",
		"Thanks for the quick delivery. No funciona.",
		"The technician's note says 摔 and nothing else.",
	} {
		if IsEnglish(text) {
			t.Errorf("%q is taken for English", text)
		}
	}
}
