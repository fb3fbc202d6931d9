import socket
import socketserver
import threading
from datetime import UTC, datetime, timedelta
from ssl import PROTOCOL_TLS_SERVER, SSLContext

import dns.message
import dns.rcode
import dns.rrset
import pytest

from tests.support.programs import need_program
from tests.support.servers.daemons import HOST, free_port
from tests.support.servers.web import Web
from tipeline.connectors.servers import to_host
from tipeline.sdk import DataError, StepError

ZONE = {
    "office.test.": {"A": ["192.0.2.7"], "MX": ["20 b.office.test.", "10 a.office.test."], "TXT": ['"v=spf1" "-all"']},
    "7.2.0.192.in-addr.arpa.": {"PTR": ["office.test."]},
}


class Answer(socketserver.BaseRequestHandler):
    def handle(self):
        reply = dns.message.make_response(dns.message.from_wire(self.request[0]))
        name, kind = reply.question[0].name, reply.question[0].rdtype.name
        if str(name) not in ZONE:
            reply.set_rcode(dns.rcode.NXDOMAIN)
        elif records := ZONE[str(name)].get(kind):
            reply.answer.append(dns.rrset.from_text(name, 60, "IN", kind, *records))
        self.request[1].sendto(reply.to_wire(), self.client_address)


@pytest.fixture
def server():
    with socketserver.UDPServer((HOST, 0), Answer) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"{HOST}:{server.server_address[1]}"
        server.shutdown()


def test_each_kind_of_record_has_its_shape(act, server):
    def records(kind, host="office.test"):
        return act("network.resolveDNS", host=host, type=kind, server=server)

    assert (records("A"), records("AAAA"), records("TXT")) == (["192.0.2.7"], [], [["v=spf1", "-all"]])
    assert records("MX") == [
        {"exchange": "a.office.test", "priority": 10},
        {"exchange": "b.office.test", "priority": 20},
    ]
    assert act("network.reverseDNS", ip="192.0.2.7", server=server) == ["office.test"]
    with pytest.raises(DataError, match=r"does not know other.test"):
        records("A", "other.test")


def test_an_address_is_looked_up_with_its_family(act):
    assert act("network.lookup", hostname=HOST) == [{"address": HOST, "family": 4}]


def test_a_port_is_waited_for_until_it_opens_or_the_time_is_up(act):
    with socket.socket() as listener:
        listener.bind((HOST, 0))
        port = listener.getsockname()[1]
        with pytest.raises(StepError, match=r"did not answer on port \d+ within 0.1 s"):
            act("network.waitPort", host=HOST, port=port, timeout=100)
        threading.Timer(0.2, listener.listen).start()
        assert act("network.waitPort", host=HOST, port=port)


def test_this_computer_answers_a_ping_and_an_option_is_no_host(act):
    need_program("ping")
    with pytest.raises(DataError, match="not the name of a server"):
        act("network.ping", host="-V")
    try:
        assert act("network.ping", host=HOST)
    except StepError as error:
        if "may not send" not in error.message:
            raise
        pytest.skip(error.message)


@pytest.mark.parametrize(("days", "problem"), [(30, None), (-3, "certificate has expired")])
def test_a_certificate_is_described_even_when_it_has_expired(act, trusted, days, problem):
    end = datetime.now(UTC).replace(microsecond=0) + timedelta(days=days, hours=1)
    tls = SSLContext(PROTOCOL_TLS_SERVER)
    trusted.issuer.issue_cert(HOST, "office.test", common_name="Office", not_after=end).configure_cert(tls)
    with Web(tls=tls) as server:
        found = act("network.checkTlsCertificate", host=HOST, port=server.port)
    assert (found["valid"], found["problem"], found["daysRemaining"], found["validTo"]) == (
        not problem,
        problem,
        days,
        end,
    )
    assert (found["subject"]["CN"], found["subjectAltNames"]) == ("Office", [HOST, "office.test"])


def test_a_closed_port_has_no_certificate(act):
    with pytest.raises(StepError, match="showed no certificate"):
        act("network.checkTlsCertificate", host=HOST, port=free_port())


def test_a_servers_name_with_a_sharp_s_does_not_become_another_name():
    assert to_host("straße.example") == "xn--strae-oqa.example"
