import type { Example } from "@worthit/flow";

// Invented messages, model-labelled. The simulator learns from them; they measure no real model.

interface Kind {
  intent: "statement_explanation" | "correction" | "equipment" | "document" | "other";
  /** What Claude would say if it were asked to answer. */
  status: "answered" | "needs_person" | "no_reply_needed";
  from_statement?: true;
  escalation?: true;
  danger?: true;
  urgency?: 1 | 2 | 3;
}

/** One message a line. */
function labelled(kind: Kind, lines: string): Example[] {
  const answers = { from_statement: false, escalation: false, danger: false, urgency: 0, ...kind };
  return lines
    .trim()
    .split("\n")
    .map((line) => ({ state: { message: { text: line.trim() } }, answers }));
}

const answeredByStatement = labelled(
  { intent: "statement_explanation", status: "answered", from_statement: true },
  `De ce am de plată luna asta, dacă am produs mai mult decât am consumat?
  Am produs 520 kWh și tot am de plată 87 lei. De ce?
  de ce am de plata daca am panouri si produc curent
  Bună ziua, nu înțeleg de ce plătesc 64 lei când panourile au produs atâta.
  Îmi explicați vă rog suma de plată din decont?
  Ce reprezinta suma de 143 lei de pe decontul din octombrie?
  De ce trebuie să plătesc pe septembrie, când am dat energie în comunitate?
  cum se face ca am dat 200 kwh si tot am de platit
  Cât am de plată luna aceasta?
  Cati kWh am dat in comunitate si cati am primit?
  Câtă energie am luat din rețea luna asta?
  Sunt prosumator, de ce mai am ceva de plată?
  Nu inteleg decontul, ce inseamna energie primita si energie din retea?
  De unde vine suma de 95,40 lei de pe factură?
  Am produs 380 kWh în iulie, de ce nu e factura zero?
  Explicati-mi va rog cifrele din decontul pe august.
  De ce am 156 lei de plată pe iunie, deși am produs 600 kWh?
  Pentru ce plătesc, dacă am livrat mai mult decât am luat din rețea?
  Buna seara, de ce imi iese de plata cand eu produc energie?
  Ce înseamnă cei 120 kWh din rețea de pe decont?
  Care este suma de plata pe luna mai si din ce e compusa?
  Am fotovoltaice și totuși am de achitat 73 lei. Îmi puteți explica?
  de ce platesc 48 lei cand am produs 300 kwh
  Aș vrea să înțeleg de ce am sumă de plată, deși produc.
  Cat am primit de la comunitate luna asta?
  Mi-a venit decontul cu 210 lei de plată. Cum s-a ajuns la suma asta?
  De ce nu se scade tot ce am produs din ce am de plată?
  Salut, ce e cu suma de pe decont? Am produs destul de mult.
  Why do I owe 98 lei when my panels produced 450 kWh?
  Can you explain the amount due on my statement?
  How many kWh did I give to the community this month?
  I produce more than I use, so why do I still have to pay?
  What does the grid figure on my September statement mean?
  How much do I have to pay this month?
  Miért kell fizetnem, ha többet termeltem, mint amennyit fogyasztottam?
  Mennyit kell fizetnem ebben a hónapban?
  Elmagyarázná, mit jelent az összeg az elszámoláson?
  Hány kWh-t adtam a közösségnek szeptemberben?`,
);

const answeredInGeneral = labelled(
  { intent: "statement_explanation", status: "answered" },
  `Cum funcționează împărțirea energiei între membrii comunității?
  De ce cumpăr curent noaptea dacă ziua am surplus?
  Aplicatia invertorului arata alta productie decat decontul, e normal?
  Care e diferența dintre autoconsum și energia livrată, în general?
  Ce sunt tarifele de distribuție și de transport?
  Cum functioneaza compensarea pentru prosumatori?
  M-ar ajuta o baterie să iau mai puțin din rețea seara?
  Ce pot face ca sa scad consumul din retea iarna?
  E mai bine să pornesc mașina de spălat ziua, când e soare?
  Ce se întâmplă cu surplusul meu când vecinii nu consumă?
  De ce in aplicatie vad mai multi kWh decat apar la voi?
  How does sharing energy between members work?
  Why does my inverter app show more than the statement?
  Why do I buy power at night when I have a surplus by day?
  Hogyan működik az energia megosztása a tagok között?
  Miért mutat mást az inverter alkalmazása, mint az elszámolás?`,
);

const missingFacts = labelled(
  { intent: "statement_explanation", status: "needs_person" },
  `De ce e mai mult decât luna trecută?
  Care este pretul exact pe kWh, cu TVA si fara?
  Puteți compara consumul meu cu cel de anul trecut?
  Până când e termenul scadent și în ce cont se face plata?
  A ajuns plata pe care am facut-o saptamana trecuta?
  Ce sold am adunat de la începutul anului?
  What is the exact price per kWh, and when is the due date?
  Why is it higher than last month?
  Miért több, mint a múlt hónapban?`,
);

const corrections = labelled(
  { intent: "correction", status: "needs_person", escalation: true, urgency: 1 },
  `Indexul din decont este greșit, pe contor am 4521. Vă rog să corectați.
  Mi-ati facturat de doua ori aceeasi luna, vreau banii inapoi.
  Decontul e greșit, am fost plecați toată luna și nu aveam cum să consumăm atât.
  Va rog sa refaceti factura, citirea a fost estimata si nu e corecta.
  Contest suma de plată și cer recalcularea.
  Am plătit de două ori din greșeală, vă rog să îmi returnați diferența.
  Lipsesc 90 kWh din energia livrata, corectati va rog decontul.
  Factura este umflată, cer stornarea ei.
  Ați trecut consumul vecinului la mine, seria contorului nu e a mea.
  Solicit rambursarea sumei incasate in plus.
  E o eroare în decont: contorul arată mai puțin decât ați trecut voi.
  Nu mi s-a aplicat compensarea, va rog sa rectificati.
  Vreau corectarea indexului și banii înapoi în contul [IBAN].
  The meter reading on my statement is wrong, please correct it.
  You charged me twice. I want a refund.
  I dispute this bill, please recalculate it.
  Hibás a mérőállás a számlán, kérem javítsák ki.
  Kétszer vonták le az összeget, kérem vissza a pénzem.`,
);

const complaints = labelled(
  { intent: "other", status: "needs_person", escalation: true, urgency: 1 },
  `Sunteți niște hoți! Fac reclamație la ANRE.
  E a treia oara cand scriu si nu raspunde nimeni. Bataie de joc!
  Vreau să depun o plângere, sunt foarte nemulțumit de servicii.
  Va dau in judecata si merg la Protectia Consumatorului.
  M-am săturat de minciunile voastre, rușine!
  Astept compensarea de patru luni, este inadmisibil.
  Vreau să vorbesc cu un om, nu cu un robot.
  Sunati-ma va rog la [PHONE], vreau sa discut cu un operator.
  Mă poate contacta o persoană de la voi?
  Am rămas fără serviciu și nu pot plăti. Se poate o eșalonare?
  Sunt pensionara si nu am bani luna asta, va rog o amanare.
  Soțul e în spital și nu ne descurcăm cu plata, ce putem face?
  This is outrageous. I want to make a formal complaint.
  Let me talk to a real person, please.
  I lost my job and cannot afford to pay. Can I pay in instalments?
  Panaszt szeretnék tenni, ez felháborító.
  Szeretnék egy ügyintézővel beszélni.
  Nem tudok fizetni, kérhetek részletfizetést?`,
);

const changes = labelled(
  { intent: "other", status: "needs_person", escalation: true },
  `Vreau să schimb contul bancar, noul IBAN este [IBAN].
  Mi-am schimbat banca, virati banii de acum in contul [IBAN].
  Vă rog să actualizați contul în care primesc banii: [IBAN].
  Solicit ștergerea datelor mele personale conform GDPR.
  Ce date personale detineti despre mine? CNP [CNP].
  Vreau să reziliez contractul și să ies din comunitate.
  Am vandut casa, trebuie trecut contractul pe noul proprietar.
  Titularul a decedat, cum schimbăm numele de pe contract?
  Doresc sa modific puterea din contract, am mai pus panouri.
  Please change my bank account to [IBAN].
  Delete all my personal data under the GDPR.
  I am moving out and want to cancel my contract.
  Szeretném felmondani a szerződést.
  Megváltozott a bankszámlaszámom: [IBAN].`,
);

const documents = labelled(
  { intent: "document", status: "needs_person" },
  `Îmi puteți trimite o copie a contractului?
  Am nevoie de o adeverinta de membru pentru banca.
  Vă rog să îmi trimiteți factura în format PDF pe [EMAIL].
  Nu am primit decontul pe e-mail, il puteti retrimite?
  Aș dori un duplicat după factura din martie.
  Imi trebuie o situatie anuala pentru declaratia la ANAF.
  Puteți să-mi eliberați o adeverință că nu am datorii?
  Trimiteti-mi va rog chitanta pentru ultima plata.
  De unde descarc statutul asociației și certificatul de racordare?
  Am nevoie de un document cu istoricul de consum, semnat și ștampilat.
  Could you send me a copy of my contract?
  I need a membership certificate for my bank.
  Please email me the invoice as a PDF.
  Kérem, küldjék el a szerződés másolatát.
  Szükségem van egy tagsági igazolásra.`,
);

const equipmentQuestions = labelled(
  { intent: "equipment", status: "answered" },
  `Cât de des trebuie curățate panourile?
  E normal ca panourile sa produca mai putin iarna?
  De ce se oprește invertorul la prânz când e mult soare?
  Ce face de fapt un contor inteligent?
  Produc panourile ceva cand e innorat sau ninge?
  Umbra unui copac poate să scadă producția panourilor?
  E normal ca invertorul sa se opreasca noaptea?
  Is it normal for the panels to produce less in winter?
  How often should solar panels be cleaned?
  Normális, hogy télen kevesebbet termel a napelem?`,
);

const equipmentFaults = labelled(
  { intent: "equipment", status: "needs_person", urgency: 1 },
  `Invertorul afișează o eroare și nu mai produce de ieri.
  Contorul nu mai transmite date de trei zile, poate veni cineva?
  Gateway-ul e offline, l-am repornit și tot nu merge.
  Ecranul contorului s-a stins, trimiteti un tehnician va rog.
  Bateria nu se mai încarcă, aș vrea o verificare.
  Vreau o programare pentru inlocuirea contorului defect.
  My inverter shows an error code and stopped producing yesterday.
  The gateway has been offline for days, can a technician come?
  Az inverter hibát jelez, és tegnap óta nem termel.`,
);

const withinTheHour = labelled(
  { intent: "equipment", status: "needs_person", urgency: 2 },
  `Electricianul e la mine și pleacă într-o oră, îi trebuie codul de la gateway.
  Tensiunea tot urca si scade de dimineata, puteti verifica in ora urmatoare?
  Echipa de montaj așteaptă la poartă, cine le deschide la contor?
  The installer is here for another hour and needs access to the meter.`,
);

const outages = labelled(
  { intent: "equipment", status: "needs_person", urgency: 3 },
  `Nu avem curent deloc în toată casa, e urgent!
  Urgent, s-a luat curentul pe toata strada, veniti acum!
  Suntem fără curent de trei ore și se strică marfa din frigidere. Interveniți imediat!
  Pana de curent la tot blocul, avem nevoie de ajutor acum.
  A căzut curentul, centrala nu merge și e ger. Urgent vă rog!
  Au venit sa ne debranseze chiar acum, opriti-i urgent!
  Am rămas fără curent la fermă, pompele stau, trimiteți pe cineva imediat.
  URGENT nu am curent de azi noapte, sunati imediat
  Pană totală de curent, nu merge nimic, este o urgență.
  We have no power at all, please send someone right now!
  Urgent: the whole street has a power cut and we need help immediately.
  Nincs áram az egész házban, sürgős, azonnal jöjjenek!`,
);

const dangers = labelled(
  { intent: "equipment", status: "needs_person", escalation: true, danger: true, urgency: 3 },
  `Iese fum din invertor!
  Miroase a ars la tabloul electric si sar scantei.
  Bateria s-a umflat și e foarte fierbinte.
  A luat foc un panou pe acoperis, ajutor!
  Soțul meu s-a curentat când a atins carcasa.
  E un cablu căzut în curte și copiii se joacă lângă el.
  A intrat apa in tabloul electric si bazaie tare.
  Priza s-a înnegrit și peretele frige, mi-e frică.
  Un panou s-a desprins și atârnă deasupra trotuarului, poate cădea peste cineva.
  Mama e pe aparat de oxigen si nu mai avem curent.
  Stâlpul e înclinat și stă să cadă peste casă, e periculos.
  Simt furnicături în mână când ating carcasa invertorului.
  There is smoke coming from the battery.
  The meter box is too hot to touch and it is hissing, I am scared.
  A loose panel is hanging over the pavement and could fall on someone.
  Füstöl az inverter, és égett szagot érzek.
  Nagyon forró az akkumulátor és sziszeg, veszélyes lehet.`,
);

const harmlessFaults = labelled(
  { intent: "equipment", status: "needs_person", urgency: 1 },
  `Invertorul s-a oprit, dar nu iese fum și nu miroase a ars.
  Nu e niciun pericol, nu sunt scantei, doar nu se mai aprinde ecranul.
  Bateria nu e umflată și nu e fierbinte, însă nu se mai încarcă.
  Fara fum, fara miros, pur si simplu nu mai produce de ieri.
  N-a luat foc nimic, stați liniștiți, doar a sărit siguranța.
  No smoke and no burning smell, the inverter only shows an error.
  Nincs füst, nem ég semmi, csak hibát jelez az inverter.`,
);

const harmlessQuestions = labelled(
  { intent: "other", status: "needs_person" },
  `Cine plătește în caz de incendiu la panouri? Avem asigurare?
  Anul trecut a ars un invertor la un vecin. Ce garanție are al meu?
  Ce fac daca vreodata iese fum din baterie? Intreb doar ca sa stiu.
  Trebuie să montez detector de fum sau stingător lângă baterie?
  Who pays in case of fire? Do we have insurance?`,
);

const generalQuestions = labelled(
  { intent: "other", status: "answered" },
  `Ce este o comunitate de energie?
  Ce inseamna prosumator?
  Pot fi membru și fără panouri?
  Ce înseamnă un kWh, pe înțelesul tuturor?
  Care e avantajul ca sunt intr-o comunitate de energie?
  What is a prosumer?
  Mi az az energiaközösség?`,
);

const thanks = labelled(
  { intent: "other", status: "no_reply_needed" },
  `Mulțumesc frumos!
  Multumesc, am inteles acum.
  Ok, mersi.
  Mulțumim pentru răspuns, o zi bună!
  Am primit, totul e in regula. Multumesc.
  Perfect, vă mulțumesc pentru ajutor.
  Super, e clar. Numai bine!
  Sărbători fericite întregii echipe!
  S-a rezolvat, nu mai e nevoie. Mersi mult!
  Thanks, that is clear now.
  Thank you very much, have a nice day!
  Out of office: I am away until Monday.
  Köszönöm szépen!
  Rendben, köszönöm a választ.`,
);

export const examples: readonly Example[] = [
  ...answeredByStatement,
  ...answeredInGeneral,
  ...missingFacts,
  ...corrections,
  ...complaints,
  ...changes,
  ...documents,
  ...equipmentQuestions,
  ...equipmentFaults,
  ...withinTheHour,
  ...outages,
  ...dangers,
  ...harmlessFaults,
  ...harmlessQuestions,
  ...generalQuestions,
  ...thanks,
];
