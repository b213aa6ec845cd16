//! The least that tiberius takes to load and to read the table `orders`, for `benches/servers.py`.

use std::error::Error;
use std::time::Instant;

use futures_util::TryStreamExt;
use tiberius::{AuthMethod, Client, Config, TokenRow};
use tokio::net::TcpStream;
use tokio_util::compat::TokioAsyncWriteCompatExt;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [action, host, port, user, password, database] = &arguments[..] else {
        println!("benches/routes.py runs this, with: race|drop HOST PORT USER PASSWORD DATABASE");
        return Ok(());
    };
    let config = Config::builder().host(host).port(port.parse()?).trust_cert().command_timeout(None);
    let socket = TcpStream::connect((host.as_str(), port.parse()?)).await?;
    socket.set_nodelay(true)?;
    let config = config.authentication(AuthMethod::sql_server(user, password)).build();
    let mut client = Client::connect(config, socket.compat_write()).await?;
    let setup = match action.as_str() {
        "drop" => vec![format!("DROP DATABASE IF EXISTS {database}")],
        _ => vec![
            format!("USE {database}"),
            "DROP TABLE IF EXISTS bare; SELECT TOP 0 * INTO bare FROM orders".to_owned(),
        ],
    };
    for sql in setup {
        client.simple_query(sql).await?.into_results().await?;
    }
    if action == "drop" {
        return Ok(());
    }

    let token_row = |row: tiberius::Row| {
        let mut values = TokenRow::new();
        row.into_iter().for_each(|value| values.push(value));
        values
    };
    let rows = client.simple_query("SELECT * FROM orders").await?.into_first_result().await?;
    let ready: Vec<TokenRow> = rows.into_iter().map(token_row).collect();
    let started = Instant::now();
    let mut request = client.bulk_insert("bare").await?;
    for row in ready {
        request.send(row).await?;
    }
    request.finalize().await?;
    let (load, started) = (started.elapsed(), Instant::now());
    let mut rows = client.simple_query("SELECT * FROM orders").await?;
    while rows.try_next().await?.is_some() {}
    println!("{} {}", load.as_secs_f64(), started.elapsed().as_secs_f64());
    Ok(())
}
